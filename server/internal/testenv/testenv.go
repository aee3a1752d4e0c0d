// Package testenv finds the programs that tests run, gives them ports, and keeps them from outliving the tests.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program. Without it the test is skipped or, in CI, fails.
func Need(t testing.TB, program, install string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacking(t, program+" is missing; install it with: "+install)
	}
	return path
}

// Lacking skips a test that this machine cannot run. In CI, where every test must run, it fails.
func Lacking(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}
