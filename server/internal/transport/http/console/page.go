package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed templates static
var files embed.FS

// templates returns each page's template, joined with the layout and the shared parts.
// They are parsed at first use, because every command of the binary would otherwise start more slowly.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	pages, _ := fs.Glob(files, "templates/pages/*.html") // The pattern is well formed.
	byName := map[string]*template.Template{}
	for _, file := range pages {
		byName[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return byName
})

// page is what a template is given. Its methods tell the template about the request.
type page struct {
	template string
	status   int
	r        *request

	Title string
	// Section is the address of the navigation item that the page belongs to.
	Section string
	// Notice and Problem are shown at the top.
	Notice, Problem string
	// Address, if it is set, replaces the one in the address bar, so that a reload does not repeat a POST.
	Address string
	Data    any
}

func (r *request) render(p *page) {
	p.r = r
	var html bytes.Buffer
	if err := templates()[p.template].Execute(&html, p); err != nil {
		r.Log.Error("the console could not render a page", "page", p.template, "error", err)
		http.Error(r.w, "Something went wrong inside Hookseal: see the server's log.", http.StatusInternalServerError)
		return
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = html.WriteTo(r.w) // It fails only if the client has gone.
}

// May reports whether the caller may use a method on a name, which may be empty.
func (p *page) May(method, name string) bool { return p.r.may(method, name) }

// Caller is the name of whoever is signed in, or "" on a server that has no callers.
func (p *page) Caller() string { return p.r.caller.String() }

// HasCookie reports whether there is a sign-in to end.
func (p *page) HasCookie() bool { return p.r.caller != nil && p.r.credentials.Token != nil }

// Field returns a parameter of the request, to fill a form with again.
func (p *page) Field(name string) string { return p.r.exact(name) }

// Here is the page's own address.
func (p *page) Here() string { return p.r.relativeURL() }

// With links to a page with this page's parameters, changed by pairs of names and values. It starts at the first page of a list.
func (p *page) With(page string, pairs ...any) string {
	query := p.r.URL.Query()
	query.Del("page")
	return linkWith(page, query, pairs)
}

// link makes a relative address from a page's name and pairs of names and values. It leaves out values that are empty or zero.
func link(page string, pairs ...any) string { return linkWith(page, url.Values{}, pairs) }

func linkWith(page string, query url.Values, pairs []any) string {
	for i := 0; i < len(pairs); i += 2 {
		name, value := pairs[i].(string), fmt.Sprint(pairs[i+1])
		if pairs[i+1] == uint32(0) {
			value = ""
		}
		query.Set(name, value)
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(page+"?"+query.Encode(), "?")
}

type navItem struct{ Address, Label, method string }

var navigation = []navItem{
	{"./", "Overview", "Status"},
	{"events", "Events", "SearchHistory"},
	{"dead", "Dead letters", "ListEvents"},
	{"rejections", "Rejections", "ListRejections"},
	{"endpoints", "Endpoints", "ListEndpoints"},
	{"debugger", "Debugger", "Verify"},
}

// Navigation lists the sections that the caller may see.
func (p *page) Navigation() []navItem { return p.r.navigation() }

func (r *request) navigation() (items []navItem) {
	for _, item := range navigation {
		if r.may(item.method, "") {
			items = append(items, item)
		}
	}
	return items
}

// registerStatic serves the style sheet, the script and the icon. A browser asks each time whether they have changed.
func registerStatic(mux *http.ServeMux) {
	entries, _ := files.ReadDir("static") // They are embedded, so they can be read.
	for _, entry := range entries {
		content, _ := files.ReadFile("static/" + entry.Name())
		etag := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
		mux.HandleFunc("GET /static/"+entry.Name(), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", etag)
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			http.ServeContent(w, r, entry.Name(), time.Time{}, bytes.NewReader(content))
		})
	}
}
