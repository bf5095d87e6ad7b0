//go:build unix

package postgres

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// poolerConfig has few sessions and hands them out in turn, so that whatever relies on a session fails soon.
const poolerConfig = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`

// PoolerSessions is how many connections a pooler makes to its server, at most.
const PoolerSessions = 3

// Pooler is a running PgBouncer in transaction mode.
type Pooler struct {
	command *exec.Cmd
	port    int
}

// FindPooler returns the path of PgBouncer.
func FindPooler() (string, error) {
	if program, err := exec.LookPath("pgbouncer"); err == nil {
		return program, nil
	}
	return exec.LookPath("/usr/sbin/pgbouncer")
}

// NewPooler starts a pooler in front of the server.
func (s *Server) NewPooler() (*Pooler, error) {
	program, err := FindPooler()
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{"users": `"toolwell" ""`, "pooler.ini": fmt.Sprintf(poolerConfig, s.port, port, PoolerSessions)} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text+"\n"), 0o644); err != nil { //nolint:gosec // Another user reads the file.
			return nil, err
		}
	}
	p := &Pooler{command: s.command(program, "pooler.ini"), port: port}
	log, err := p.command.StderrPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, err
	}
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		last = lines.Text()
		if strings.Contains(last, "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return p, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("pgbouncer: %s", last), p.command.Wait())
}

// URL is that of the server's database, through the pooler.
func (p *Pooler) URL() string { return urlAt(p.port) }

// Close ends the pooler.
func (p *Pooler) Close() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}
