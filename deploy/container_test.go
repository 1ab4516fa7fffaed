//go:build deploy

package deploy

import (
	"flag"
	"maps"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// container runs a container's command on this machine. In the command and its environment, a port becomes a free one
// on the container's loopback address, and the name of another host becomes that host's address. Our own image runs in
// a sandbox if the machine allows. For any other command, a mount's path becomes a temporary folder.
type container struct {
	t     *testing.T
	ip    string
	ports map[int]int
	// aliases maps mount paths and host names to what stands for them here.
	aliases map[string]string
	// mounts are a sandbox's, by path.
	mounts map[string]mounted

	process *testrig.Process
	command *exec.Cmd
	nats    *server.Server
}

func newContainer(t *testing.T, ip string, ports ...int) *container {
	c := &container{t: t, ip: ip, ports: map[int]int{}, aliases: map[string]string{}, mounts: map[string]mounted{}}
	for _, port := range ports {
		c.ports[port] = testrig.FreePort(t)
	}
	return c
}

// attach gives the container of an image a folder at a path.
func (c *container) attach(image, path string, m mounted) {
	if strings.HasPrefix(image, "worldmesh:") && whyNoSandbox(c.t) == "" {
		c.mounts[path] = m
	} else {
		c.aliases[path] = m.dir
	}
}

func (c *container) address(port int) string {
	if c.ports[port] == 0 {
		c.t.Fatalf("the container declares no port %d", port)
	}
	return net.JoinHostPort(c.ip, strconv.Itoa(c.ports[port]))
}

func (c *container) api(port int, token string) api { return api{"http://" + c.address(port), token} }

var portSetting = regexp.MustCompile(`^(|.*=)(:?)(\d{4})$`)

func (c *container) localize(text string) string {
	if parts := portSetting.FindStringSubmatch(text); parts != nil {
		port, _ := strconv.Atoi(parts[3])
		if parts[2] != "" {
			return parts[1] + c.address(port)
		} else if c.ports[port] != 0 {
			return parts[1] + strconv.Itoa(c.ports[port])
		}
	}
	var pairs []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.aliases))) { // A name goes before its prefixes.
		pairs = append(pairs, name, c.aliases[name])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (c *container) localizeAll(texts []string) (local []string) {
	for _, text := range texts {
		local = append(local, c.localize(text))
	}
	return local
}

// exec prepares a command, which gets nothing of the test's own environment.
func (c *container) exec(words, env []string) *exec.Cmd {
	var program string
	switch {
	case words[0] != "worldmesh":
		program = testrig.Program(c.t, words[0])
	case whyNoSandbox(c.t) == "":
		return sandboxed(c.t, c.mounts, c.localizeAll(words[1:]), c.localizeAll(env))
	default:
		program = builtImage(c.t).binary
	}
	command := exec.Command(program, c.localizeAll(words[1:])...)
	command.Dir, command.Env = c.t.TempDir(), append(c.localizeAll(env), "TMPDIR=/nonexistent")
	return command
}

// start runs what the image would.
func (c *container) start(image string, words, env []string) {
	switch repository, _, _ := strings.Cut(image, ":"); repository {
	case "nats":
		c.startNATS(words)
		return
	case "redis":
		c.command = c.exec(append(slices.Clip(words), "--bind", c.ip), env)
	default:
		c.command = c.exec(append([]string{"worldmesh"}, words...), env)
	}
	process := testrig.Start(c.t, c.command)
	c.process = process
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Logf("%q printed:\n%s", words, process.Output())
		}
	})
}

// parsingNATS guards a global that the parser of NATS's flags sets.
var parsingNATS sync.Mutex

func (c *container) startNATS(args []string) {
	parsingNATS.Lock()
	defer parsingNATS.Unlock()
	flags := flag.NewFlagSet("nats", flag.ContinueOnError)
	options, err := server.ConfigureOptions(flags, c.localizeAll(args), nil, nil, nil)
	must(c.t, err)
	options.Host, options.HTTPHost, options.NoSigs = c.ip, c.ip, true
	c.nats, err = server.NewServer(options)
	must(c.t, err)
	c.nats.Start()
	c.t.Cleanup(c.nats.Shutdown)
}

func (c *container) terminate() {
	switch {
	case c.nats != nil:
		c.nats.Shutdown()
	case c.command.ExtraFiles != nil:
		must(c.t, inmate(c.t, c.command).Signal(syscall.SIGTERM))
	default:
		must(c.t, c.process.Signal(syscall.SIGTERM))
	}
}

// exited reports whether the command has ended, and fails the test if it ended badly.
func (c *container) exited() bool {
	if c.nats != nil {
		return !c.nats.Running()
	}
	exited := c.process.Exited()
	if exited && !c.command.ProcessState.Success() {
		c.t.Fatalf("%q ended with %v", c.command.Args, c.command.ProcessState)
	}
	return exited
}
