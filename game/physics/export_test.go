package physics

var StanceType = stanceType
