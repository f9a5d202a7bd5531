package mysql_test

import (
	"fmt"
	"log"

	"github.com/stocktake/stocktake/connector/mysql"
)

func ExampleConnector_Parse() {
	config, err := mysql.Connector{}.Parse("mariadb://reader:s3cret@db.example.com/shop?tls=true")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.URL)
	// Output: mariadb://reader@db.example.com:3306/shop?ssl-mode=true
}

func ExampleConnector_Grants() {
	config, err := mysql.Connector{}.Parse("mysql://reader@db.example.com/shop")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(mysql.Connector{}.Grants(config))
	// Output:
	// -- Tables, views, columns and keys. REFERENCES gives no access to rows.
	// GRANT REFERENCES ON `shop`.* TO `reader`@`%`;
	// -- Routines, without the right to call them. MySQL runs the first line and MariaDB the second.
	// /*!80020 GRANT SHOW_ROUTINE ON *.* TO `reader`@`%` */;
	// /*M! GRANT SELECT ON mysql.proc TO `reader`@`%` */;
	// -- Triggers and events are shown only to those who may also make and drop them:
	// -- GRANT TRIGGER, EVENT ON `shop`.* TO `reader`@`%`;
	// -- The SQL of a view, and so its lineage, is shown only to those who may read its rows:
	// -- GRANT SELECT, SHOW VIEW ON `shop`.* TO `reader`@`%`;
}
