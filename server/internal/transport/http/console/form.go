package console

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

const (
	// maxForm limits a signed-in user's form, with any file in it.
	maxForm = 2 << 20
	// maxSignInForm is small because anyone may send that form, and no memory is reserved for it.
	maxSignInForm = 4 << 10
)

// reserveForm waits until the form fits in the caller's share of the server's memory budget.
// The memory stays reserved until the page has been written.
func (r *request) reserveForm() error {
	length := r.ContentLength
	if length == 0 {
		return nil
	} else if length < 0 || length > maxForm {
		length = maxForm
	}
	release, err := r.API.Reserve(r.Context(), r.caller, int(length))
	if err != nil {
		return err
	}
	r.releaseForm = release
	timeout := limit.ReadTimeout * time.Duration(1+length/limit.ReadStep)
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Now().Add(timeout)) // If the connection is broken, the read fails.
	return nil
}

// readForm parses the address's query and a form of up to most bytes.
func (r *request) readForm(most int64) error {
	r.Body = http.MaxBytesReader(r.w, r.Body, most)
	err := r.ParseForm()
	if err == nil {
		if err = r.ParseMultipartForm(most); errors.Is(err, http.ErrNotMultipart) {
			return nil
		}
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return invalid("the form is larger than %s; the hookseal command takes larger input", size(most))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(fault.Overloaded, "the form arrived too slowly; go back, and try again")
	case err != nil:
		return invalid("the address or the form cannot be read; go back, and try again")
	}
	return nil
}

// exact returns a parameter as it came. It is for the values that the console puts in its own links.
func (r *request) exact(name string) string { return strings.ToValidUTF8(r.Form.Get(name), "\uFFFD") }

// field returns a parameter that a person may have typed.
func (r *request) field(name string) string { return strings.TrimSpace(r.exact(name)) }

// textarea undoes the CRLF with which a browser sends each line break.
func (r *request) textarea(name string) string {
	return strings.ReplaceAll(r.exact(name), "\r\n", "\n")
}

// replay returns the replay number that the address names, or 0 for the original.
func (r *request) replay() (uint32, error) {
	if r.field("replay") == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(r.field("replay"), 10, 32)
	if err != nil {
		return 0, invalid("replay must be a whole number")
	}
	return uint32(n), nil
}

// uploaded returns the content of a file field.
func (r *request) uploaded(name string) (content []byte, found bool, _ error) {
	if r.MultipartForm == nil || len(r.MultipartForm.File[name]) == 0 {
		return nil, false, nil
	}
	file, err := r.MultipartForm.File[name][0].Open()
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	content, err = io.ReadAll(file)
	return content, true, err
}
