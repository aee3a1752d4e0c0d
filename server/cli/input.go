package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/xhit/go-str2duration/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/savedrequest"
)

// requestFlags are the parts of an HTTP request that verify and sign take as flags.
type requestFlags struct {
	Header []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header. Repeat for more."`
	URL    string   `placeholder:"URL" help:"The whole URL that the sender calls, for providers that sign it."`
	Method string   `placeholder:"METHOD" help:"The HTTP method, for providers that sign it (default POST)."`
}

// headers returns the saved headers, if any, with those of the flags in their place.
func (f *requestFlags) headers(saved http.Header) (map[string]string, error) {
	given := http.Header{}
	for i, line := range f.Header {
		name, value, err := savedrequest.ParseHeader(line)
		if err != nil {
			return nil, fmt.Errorf("--header number %d is %w", i+1, err)
		}
		given.Add(name, value)
	}
	joined := map[string]string{}
	for _, header := range []http.Header{saved, given} {
		for name, values := range header {
			joined[name] = strings.Join(values, ", ")
		}
	}
	return joined, nil
}

// readInput reads a file, or standard input for "-", up to the largest request.
func readInput(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, limit.Message+1))
	if len(data) > limit.Message {
		return nil, fmt.Errorf("%s is too large: a body may have up to %d MiB", file.Name(), limit.Body>>20)
	}
	return data, err
}

// instant is a flag that holds a time. It is nil unless given.
type instant struct{ at *timestamppb.Timestamp }

// UnmarshalText is called by kong.
func (i *instant) UnmarshalText(text []byte) error {
	if seconds, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		i.at = &timestamppb.Timestamp{Seconds: seconds}
	} else if at, err := time.Parse(time.RFC3339, strings.Replace(string(text), " ", "T", 1)); err == nil {
		i.at = timestamppb.New(at)
	}
	if !i.at.IsValid() {
		return errors.New("write Unix seconds, or a time with its zone such as 2027-01-31T12:00:00Z")
	}
	return nil
}

// confirm asks a question on the terminal, and reports whether the answer is yes.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// decodeDuration reads a flag's duration as the config file does, so that 7d works too.
func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	d, err := str2duration.ParseDuration(text)
	if err != nil {
		return errors.New("write a duration with its unit, such as 30s, 5m, 12h or 7d")
	}
	target.SetInt(int64(d))
	return nil
}
