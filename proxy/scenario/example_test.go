package scenario_test

import (
	"fmt"
	"log"

	"github.com/disparity/disparity/proxy/scenario"
)

func ExampleParseLink() {
	link, err := scenario.ParseLink(map[string]string{"preset": "fibre", "up-loss": "2%"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scenario.Describe(link))
	// Output: delay=12ms jitter=1ms up-loss=2%
}
