// Package s3 lets a game's binary keep its archive in S3, or in storage that speaks its protocol. A folder needs nothing.
//
//	import _ "github.com/worldmesh/worldmesh/with/s3"
//
// It is a package apart so that other games need not compile the client.
package s3

import (
	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/objects/s3"
)

func init() { optional.OpenS3 = s3.Open }
