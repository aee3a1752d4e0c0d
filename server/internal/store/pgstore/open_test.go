package pgstore

import (
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookseal/hookseal/server/internal/store/pgstore/pgtest"
)

func refusal(t *testing.T, url string) string {
	t.Helper()
	_, err := Open(t.Context(), url, slog.New(slog.DiscardHandler))
	require.Error(t, err)
	return err.Error()
}

func TestBadURLNamesItsCauseAndNotItsPassword(t *testing.T) {
	t.Parallel()
	at := "@" + pgtest.Shared(t).Addr + "/hookseal"
	for url, cause := range map[string]string{
		"mysql://hookseal:hunter2" + at:                                      "must look like postgres://",
		"user=hookseal password=hunter2":                                     "must look like postgres://",
		"postgres://hookseal:a@hunter2" + at:                                 "percent-encode",
		"postgres://hookseal:1/hunter2" + at:                                 "percent-encode",
		"postgres://hookseal:hunter2%zz" + at:                                "%25",
		"postgres://hookseal:hunter2" + at + "?sslmode=yes":                  "sslmode is",
		"postgres://hookseal:hunter2" + at + "?timeout=5":                    "with its unit",
		"postgres://hookseal:hunter2" + at + `?schema=a"b`:                   "schema must be",
		"postgres://hookseal:hunter2" + at + "?sslrootcert=/no/such/ca.pem":  "/no/such/ca.pem",
		" postgresql://hookseal:hunter2" + at + "\n":                         "password authentication failed",
		"postgres://hookseal" + at + "?password=hunter2&sslmode=verify-full": "TLS",
	} {
		message := refusal(t, url)
		assert.Contains(t, message, cause)
		assert.NotContains(t, message, "hunter2")
	}
}

func TestServersStartTogether(t *testing.T) {
	t.Parallel()
	url := pgtest.Shared(t).URL()
	var servers sync.WaitGroup
	for i := range 6 {
		servers.Go(func() {
			if s, err := Open(t.Context(), url, slog.New(slog.DiscardHandler)); assert.NoError(t, err) {
				assert.NoError(t, put(t.Context(), s, queued(), strconv.Itoa(i)))
				assert.NoError(t, s.Close())
			}
		})
	}
	servers.Wait()
	counts, err := mustOpen(t, url).Counts(t.Context(), "")
	require.NoError(t, err)
	require.EqualValues(t, 6, counts["ns"].Events())
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	server := pgtest.Shared(t)
	url := server.URL()
	running := mustOpen(t, url)
	server.Do(t, running.sql("UPDATE hookseal.hookseal_format SET version = version + 1"))
	require.Error(t, put(t.Context(), running, queued(), "a"))
	require.Equal(t, "0", server.Do(t, running.sql("SELECT count(*) FROM hookseal.records")))
	require.Contains(t, refusal(t, url), "newer Hookseal")
}

func TestOwningOneSchemaIsEnough(t *testing.T) {
	t.Parallel()
	server := pgtest.Shared(t)
	server.Do(t, "CREATE USER modest PASSWORD 'p'")
	url := "postgres://modest:p@" + server.Addr + "/hookseal?timeout=30s&schema=given"
	require.Contains(t, refusal(t, url), "CREATE SCHEMA given AUTHORIZATION")

	server.Do(t, "CREATE SCHEMA given AUTHORIZATION modest CREATE TABLE orders ()")
	require.Contains(t, refusal(t, url), "another program's tables")

	server.Do(t, "DROP TABLE given.orders")
	require.NoError(t, put(t.Context(), mustOpen(t, url), queued(), "a"))
	require.Contains(t, refusal(t, strings.Replace(url, "?", "?default_transaction_read_only=on&", 1)), "read-only")
}

func TestFsyncMustBeOn(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := mustOpen(t, server.URL())
	server.Set(t, "fsync", "off")
	require.Contains(t, refusal(t, server.URL()), "set fsync = on")
	await(t, "the running store to notice", func() bool { return s.Check(t.Context()) != nil })
	server.Set(t, "fsync", "on")
	await(t, "the store to recover", func() bool { return s.Check(t.Context()) == nil })
}
