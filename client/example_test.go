package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/worldmesh/worldmesh/client"
)

func Example() {
	ctx := context.Background()
	player, err := client.Dial(ctx, client.Config{
		Servers: []string{"http://127.0.0.1:8080", "http://127.0.0.1:8081"},
		Name:    "ada",
		OnLine:  func(line client.Line) { fmt.Println(line.Text) },
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := player.Input("Walk", map[string]float64{"X": 1}); err != nil {
		log.Print(err)
	}
	if err := player.Command(ctx, "/whoami"); err != nil {
		log.Print(err)
	}
	player.View(func(v *client.View) {
		for _, e := range v.Entities {
			var health struct{ Value float64 }
			if e.Components.Get("Health", &health) {
				fmt.Println(e.ID, "at", e.X, e.Z, "has", health.Value)
			}
		}
	})
	if err := player.Leave(ctx); err != nil {
		log.Print(err)
	}
}

func ExampleComponents_Get() {
	components := client.Components(`{"Health": {"Value": 80, "Max": 100}}`)
	var health struct{ Value, Max float64 }
	fmt.Println(components.Get("Health", &health), health, components.Get("Wallet", &health))
	// Output: true {80 100} false
}
