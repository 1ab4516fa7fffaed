package browsertest

import (
	"path"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// A part has a tab of its own, and passes alone. It may use the rig's server, or start another.
type part func(*testing.T, rig)

var quickParts = []part{
	onlyTheAdminTokenOpensThePage,
	theMapMovesByMouseTouchAndKeys,
	aCrowdIsDensityUntilZoomedIn,
	namesAndTitlesAreText,
	anEditKeepsEveryDigit,
	aSlipInTheEditorChangesNothing,
	anEntityIsFollowedOverBorders,
	everyPressOfPauseAndStepCounts,
	aLostConnectionIsSaidAndMended,
	aPlayerWalksAndTypesCommands,
	theSDKShowsAPlayerItsSurroundings,
	theSDKCarriesOnAtAnotherServer,
	theSDKStopsWhenRefusedOrReplaced,
	regionsMoveAndNoEntityIsLost,
	aRunIsSteppedColouredChartedAndPaced,
	aLatticeFinerThanThePixelsShowsItsColoursAndNoBlend,
	aRunShowsBlocksAndEntitiesWithNoPosition,
}

func TestInChromium(t *testing.T) {
	r := rig{browser: startChromium(t)}
	runParts(t, r.serve(t, yardAndCrowd...), quickParts)
}

func runParts(t *testing.T, r rig, parts []part) {
	for _, part := range parts {
		name := path.Ext(runtime.FuncForPC(reflect.ValueOf(part).Pointer()).Name())
		t.Run(strings.TrimPrefix(name, "."), func(t *testing.T) { part(t, r) })
	}
}
