// Package fakesql is the SQL engine of the fake warehouses. They cut a vendor's statement
// into tokens, reword what is the vendor's own, and run the rest on SQLite, so a wrong
// column or condition gives an error or wrong rows, as it would at the vendor.
package fakesql
