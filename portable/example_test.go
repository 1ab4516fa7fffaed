package portable_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/portable"
)

// Every machine prints these digits, to the last.
func Example() {
	fmt.Println(portable.Sincos(1))
	fmt.Println(portable.Log(10))
	// Output:
	// 0.8414709848078965 0.5403023058681398
	// 2.302585092994046
}
