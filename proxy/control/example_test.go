package control_test

import (
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/disparity/disparity/proxy"
	"github.com/disparity/disparity/proxy/control"
)

func ExampleStart() {
	p, err := proxy.Start(proxy.Config{Routes: []proxy.Route{{Target: "127.0.0.1:7777"}}})
	if err != nil {
		log.Fatal(err)
	}
	api, err := control.Start(p, "127.0.0.1:0", "")
	if err != nil {
		log.Fatal(err)
	}

	response, err := http.Get(fmt.Sprintf("http://%v/v1/links", api.Addr()))
	if err != nil {
		log.Fatal(err)
	}
	links, _ := io.ReadAll(response.Body)
	fmt.Printf("%s", links)

	_ = response.Body.Close()
	_ = api.Close()
	p.Close()
	// Output: {"links":{"default":{}}}
}
