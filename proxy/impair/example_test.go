package impair_test

import (
	"fmt"
	"time"

	"github.com/disparity/disparity/proxy/impair"
)

// Four packets are sent at once into a slow link whose queue holds three.
func ExamplePath_Send() {
	link := impair.Symmetric(impair.Settings{Delay: 50 * time.Millisecond, Rate: 800_000, QueueBytes: 3000})
	path := impair.NewPath(link, 1, "alice", impair.Up)
	for range 4 {
		if fate := path.Send(0, 972); fate.Drop != "" {
			fmt.Println("dropped:", fate.Drop)
		} else {
			fmt.Println("arrives at", fate.At)
		}
	}
	// Output:
	// arrives at 60ms
	// arrives at 70ms
	// arrives at 80ms
	// dropped: queue
}
