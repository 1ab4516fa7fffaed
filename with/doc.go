// Package with holds what few games need, and is slow to compile. A game imports each part for its effect alone:
//
//	import _ "github.com/worldmesh/worldmesh/with/parquet" // tables and results in Parquet
//	import _ "github.com/worldmesh/worldmesh/with/s3"      // an archive in S3
package with
