//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// oneWay is half of the round trip that the proxy adds.
const oneWay = 500 * time.Microsecond

// measureDelay repeats the standard estate with the source, the store and pg_dump behind a proxy.
func (b *bench) measureDelay(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	server := fmt.Sprint("127.0.0.1:", b.server.Port)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go relay(client, upstream)
			go relay(upstream, client)
		}
	}()
	via := func(url string) string { return strings.Replace(url, server, listener.Addr().String(), 1) }
	return b.syncTable(ctx, standard(), "The estate with at least 1 ms added to each round trip to PostgreSQL", via)
}

// relay delays each packet without holding up the next, as a network does.
func relay(from io.Reader, to io.WriteCloser) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction notices a connection that has ended
		}
	}()
	defer close(packets)
	for buffer := make([]byte, 256<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		packets <- packet{append([]byte{}, buffer[:n]...), time.Now().Add(oneWay)}
	}
}
