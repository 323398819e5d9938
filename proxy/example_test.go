package proxy_test

import (
	"fmt"
	"log"
	"net"
	"time"

	"github.com/disparity/disparity/proxy"
	"github.com/disparity/disparity/proxy/impair"
)

func Example() {
	server, err := net.ListenPacket("udp", "127.0.0.1:0") // stands in for the game's
	if err != nil {
		log.Fatal(err)
	}

	p, err := proxy.Start(proxy.Config{
		Routes: []proxy.Route{{Target: server.LocalAddr().String()}},
		Link:   impair.Symmetric(impair.Settings{Delay: 20 * time.Millisecond}),
	})
	if err != nil {
		log.Fatal(err)
	}

	client, err := net.Dial("udp", p.Addr(0).String())
	if err != nil {
		log.Fatal(err)
	}
	sent := time.Now()
	fmt.Fprint(client, "hello")
	buffer := make([]byte, 100)
	n, _, err := server.ReadFrom(buffer)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, after at least 20 ms: %v\n", buffer[:n], time.Since(sent) >= 20*time.Millisecond)

	p.Close()
	fmt.Println("delivered:", p.Stats().Up.Delivered)
	// Output:
	// hello, after at least 20 ms: true
	// delivered: 1
}
