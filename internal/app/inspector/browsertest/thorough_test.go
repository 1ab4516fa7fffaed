//go:build browsers && unix

package browsertest

import "testing"

// thoroughParts each start their own servers.
var thoroughParts = []part{
	aValueKeepsUpOrSaysWhyNot,
	anUnboundedWorldIsFoundAsleep,
	lifeSurvivesItsStartAndIsKeptInSight,
	countsAreOfWhatTheySay,
	theMapSaysWhatItLeavesOut,
	regionsAreLabelledAtAnyZoom,
	theAddressHoldsWorldViewAndSelection,
	aPlayerFightsBuildsAndBuysByMouse,
	aPlayerFightsBuildsAndBuysByTouch,
	theDemoCanBePlayed,
	aNameIsOnePlayerOrThereIsAWord,
	linesAreKeptAndRepliesStayPut,
	keysWorkAnywhereAndSurpriseNobody,
	everyPanelIsBesideTheMapAtAnyWidth,
	aTokenMayHaveAnyLetter,
	aWatcherTooManyIsToldWhy,
	aQueryGivesATable,
	playersAreKickedBannedAndPardoned,
	deadLettersAreRedirectedAndDropped,
	instancesAreMadeAndDeleted,
	theTimelineShowsThePastAndRewinds,
	aRealClusterDrainsLosesRedisAndLosesThePagesNode,
}

func TestThoroughlyInChromium(t *testing.T) {
	runParts(t, rig{browser: startChromium(t)}, thoroughParts)
}

func TestThoroughlyInFirefox(t *testing.T) {
	r := rig{browser: startFirefox(t)}
	t.Run("quick", func(t *testing.T) { runParts(t, r.serve(t, yardAndCrowd...), quickParts) })
	runParts(t, r, thoroughParts)
}
