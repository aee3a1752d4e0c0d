package testenv

import "syscall"

// DieWithParent keeps a test that panics from leaving servers behind.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
