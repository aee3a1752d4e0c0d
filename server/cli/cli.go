// Package cli is the hookseal command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type commands struct {
	Demo  demoCommand  `cmd:"" group:"run" help:"Show the web console on a throw-away server with sample traffic."`
	Init  initCommand  `cmd:"" group:"run" help:"Write a first config for a provider, and print the next steps."`
	Serve serveCommand `cmd:"" group:"run" help:"Run the service."`
	Check checkCommand `cmd:"" group:"run" help:"Check a config file and its secrets, or a data directory, without serving."`
	Token tokenCommand `cmd:"" group:"run" help:"Make a token for a caller."`
	Keys  keysCommand  `cmd:"" group:"run" help:"Make and replace the keys that encrypt stored secrets."`

	Verify    verifyCommand    `cmd:"" group:"debug" help:"Verify a saved request, and say why it fails."`
	Sign      signCommand      `cmd:"" group:"debug" help:"Sign a body, to send your app a test delivery."`
	Providers providersCommand `cmd:"" group:"debug" help:"List the providers, or describe one."`

	Status        statusCommand        `cmd:"" group:"operate" help:"Show how full each inbox is, and its longest-running event."`
	Events        eventsCommand        `cmd:"" group:"operate" help:"Look events up, and deal with dead letters."`
	Endpoints     endpointsCommand     `cmd:"" group:"operate" help:"Make, show and delete endpoints while the server runs."`
	Publish       publishCommand       `cmd:"" group:"operate" help:"Send one event to an endpoint's subscriptions."`
	History       historyCommand       `cmd:"" group:"operate" help:"Search, follow, replay and erase the events that have arrived."`
	Rejections    rejectionsCommand    `cmd:"" group:"operate" help:"See why deliveries were rejected, and recover them."`
	Subscriptions subscriptionsCommand `cmd:"" group:"operate" help:"Pause and resume subscriptions."`
	SetupTokens   setupTokensCommand   `cmd:"" group:"operate" help:"Show the secrets that set-up requests, such as Notion's, have offered."`
	Health        healthCommand        `cmd:"" group:"operate" help:"Ask a server whether it is ready."`
	Backup        backupCommand        `cmd:"" group:"operate" help:"Save a running server's events to a file."`
	Restore       restoreCommand       `cmd:"" group:"operate" help:"Load a backup into an empty store."`

	Completion completionCommand `cmd:"" group:"other" help:"Print a script that makes your shell complete these commands."`
	Candidates candidatesCommand `cmd:"" hidden:"" help:"Complete a word, for those scripts."`
	Version    versionCommand    `cmd:"" group:"other" help:"Print the version."`

	ShowVersion kong.VersionFlag `name:"version" hidden:""`
}

var groups = kong.Groups{
	"run":     "Running a server:",
	"debug":   "Working with signatures:",
	"operate": "Looking after a server:",
	"other":   "Other commands:",
	"server":  "Reaching the server:",
}

// exitCoder is an error that chooses the exit status. With no text, it prints nothing.
type exitCoder interface {
	error
	ExitCode() int
}

// Main runs the command in os.Args, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	answered := false // by kong itself, for --help or --version
	parser := kong.Must(&commands{},
		kong.Exit(func(int) { answered = true }),
		kong.Name("hookseal"),
		kong.Description("Verifies, de-duplicates, queues and sends webhooks for your services."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		kong.Vars{"version": version()},
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		groups,
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command, err := parser.Parse(withHelp(os.Args[1:]))
	if answered {
		return 0
	}
	if mistake, ok := errors.AsType[*kong.ParseError](err); ok {
		defer fmt.Fprintf(os.Stderr, "See `%s --help`.\n", pathOf(mistake.Context))
		return report(errors.New(mistake.Error())) // A new error drops kong's own exit status.
	}
	if err == nil {
		err = command.Run()
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return report(err)
}

// withHelp turns `hookseal` alone and `hookseal help COMMAND` into --help.
func withHelp(args []string) []string {
	switch {
	case len(args) == 0 || len(args) == 1 && slices.Contains([]string{"events", "history", "rejections", "subscriptions", "endpoints", "keys"}, args[0]):
		return append(args, "--help")
	case args[0] == "help":
		return append(args[1:], "--help")
	}
	return args
}

func pathOf(parsed *kong.Context) string {
	if parsed == nil || parsed.Selected() == nil {
		return "hookseal"
	}
	return parsed.Selected().FullPath()
}

// report prints an error, which may quote a server or a sender, and returns the exit status.
func report(err error) int {
	if err == nil {
		return 0
	}
	if text := strings.TrimPrefix(err.Error(), "hookseal: "); text != "" { // The client's errors already have this prefix.
		fmt.Fprintln(os.Stderr, "hookseal:", printableLines(text))
	}
	if coded, ok := errors.AsType[exitCoder](err); ok {
		return coded.ExitCode()
	}
	return 1
}
