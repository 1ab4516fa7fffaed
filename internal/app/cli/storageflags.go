package cli

import (
	"cmp"
	"os"
	"unicode/utf8"
)

// maxName bounds, in bytes, the name of a cluster or a node.
const maxName = 100

// storageFlags say where a cluster is stored.
type storageFlags struct {
	Data      string `placeholder:"DIR" help:"The folder of the embedded storage (default: ./worldmesh-data)."`
	Redis     string `placeholder:"URL" help:"The Redis that stores the cluster, in place of --data."`
	RedisFile string `placeholder:"FILE" help:"A file that holds that URL."`
	Cluster   string `default:"worldmesh" placeholder:"NAME" help:"Keeps clusters on one NATS and Redis apart."`
}

// resolve returns either a folder or a URL.
func (f *storageFlags) resolve() (data, redis string, err error) {
	switch redis, err = secret("redis", f.Redis, f.RedisFile); {
	case err != nil:
		return "", "", err
	case f.Cluster == "" || len(f.Cluster) > maxName || !utf8.ValidString(f.Cluster):
		return "", "", badUsage("--cluster must be 1 to %d bytes of UTF-8", maxName)
	case redis == "":
		if info, err := os.Stat(f.Data); err == nil && !info.IsDir() {
			return "", "", badUsage("--data %s is a file; name a folder, such as the one that holds it", f.Data)
		}
		return cmp.Or(f.Data, "worldmesh-data"), "", nil
	case f.Data != "":
		return "", "", badUsage("give --data for the embedded storage or --redis for a cluster's, not both")
	}
	return "", redis, nil
}
