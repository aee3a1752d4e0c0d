package pgstore

import (
	"cmp"
	"errors"
	"hash/fnv"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookseal/hookseal/server/internal/store/remote"
)

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// settings are what a URL says.
type settings struct {
	pool    *pgxpool.Config
	schema  string
	timeout time.Duration
}

// parseURL returns errors that repeat no part of the URL but the path of a TLS file.
func parseURL(url string) (*settings, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(url), "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("it must look like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	// Otherwise a part of the password would be taken for the host or the database, which errors name.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, errors.New("percent-encode the special characters in its user, password and options: @ is %40, / is %2F, ? is %3F and # is %23")
	}
	pool, err := pgxpool.ParseConfig(scheme + "://" + rest)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, unreadable
	} else if err != nil {
		return nil, errors.New("check its port, its options (sslmode is disable, prefer, require, verify-ca or verify-full), and that a % is written as %25")
	}
	conn := pool.ConnConfig
	take := func(option, fallback string) string {
		defer delete(conn.RuntimeParams, option)
		return cmp.Or(conn.RuntimeParams[option], fallback)
	}
	s := &settings{pool: pool, schema: take("schema", "hookseal")}
	if !schemaName.MatchString(s.schema) {
		return nil, errors.New("schema must be up to 63 lower-case letters, digits and underscores, and must not start with a digit")
	}
	if s.timeout, err = time.ParseDuration(take("timeout", "5s")); err != nil || s.timeout <= 0 {
		return nil, errors.New("timeout must be a duration with its unit, such as 5s")
	}
	conn.RuntimeParams["application_name"] = take("application_name", "hookseal")
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, s.timeout)
	// This mode uses no named statements, which a pooler in transaction mode may not support.
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	// Behind a pooler, a connection may get the notifications of other clients. By default pgx would keep them all.
	conn.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	conn.OnNotice = noteUnconfirmedCommit
	if conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	return s, nil
}

// timeLimit is how long PostgreSQL has to answer a call that moves this many bytes.
func (s *settings) timeLimit(bytes int) time.Duration {
	return s.timeout + remote.TransferTime(bytes)
}

// sql puts the schema in place of each "hookseal." in a statement.
func (s *settings) sql(statement string) string {
	return strings.ReplaceAll(statement, "hookseal.", `"`+s.schema+`".`)
}

// lockKey names the advisory lock that each batch and migration of the schema holds.
// Servers of all versions must agree on it.
func (s *settings) lockKey() int64 {
	hash := fnv.New64a()
	hash.Write([]byte("hookseal " + s.schema))
	return int64(hash.Sum64() >> 1)
}
