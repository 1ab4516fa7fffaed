package interaction_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
)

func ExampleInteraction_Strike() {
	knight, troll := ecs.Ref{1}, ecs.Ref{2}
	context, swing := interaction.Context{Actor: knight}, interaction.Interaction{Name: "Swing"}
	interaction.Damage.Put(&swing.Meta, combat.Hit{Amount: 12})

	_, _, ok := swing.Strike(&context)
	fmt.Println(ok)

	interaction.TargetEntity.Put(&context.Meta, troll)
	target, hit, ok := swing.Strike(&context)
	fmt.Println(ok, target == troll, hit.Amount, hit.Source == knight)
	// Output:
	// false
	// true true 12 true
}

func Example_inAMessage() {
	type Use struct {
		Context interaction.Context
		Step    interaction.Interaction
	}
	var use Use
	interaction.TargetBlock.Put(&use.Context.Meta, ecs.BlockPos{X: 3, Y: 64})
	interaction.TimeShift.Put(&use.Step.Meta, 0.25)

	useCodec := codec.Derive(Use{})
	var received Use
	_, err := useCodec.DecodeBinary(useCodec.AppendBinary(nil, &use, nil), &received)
	fmt.Println(interaction.TargetBlock.Get(&received.Context.Meta, &received.Context).Y, err)
	fmt.Println(*interaction.TimeShift.Get(&received.Step.Meta, &received.Step))
	// Output:
	// 64 <nil>
	// 0.25
}
