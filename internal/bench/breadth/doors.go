package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"interlock/internal/bench/endpoint/load"
	"interlock/internal/station"
	"interlock/internal/wire"
)

// connect finds the server, and has commands reach it through a proxy that times their API routes.
func (b *bench) connect() (stop func(), err error) {
	if b.pages, err = station.Address(b.Data); err != nil {
		return nil, err
	}
	if b.client.Jar, err = cookiejar.New(nil); err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.pages})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = b.pages
		before, began := b.usage().cpu, time.Now()
		if forward.ServeHTTP(w, r); strings.HasPrefix(r.URL.Path, "/api/") {
			b.results.add("api "+r.URL.Path, sample{wall: time.Since(began), cpu: b.usage().cpu - before})
			b.coverage.request(r.Method, r.URL.Path)
		}
	}))
	b.values["pages"] = b.pages
	return proxy.Close, os.WriteFile(filepath.Join(b.Data, "serve.address"), []byte(proxy.Listener.Addr().String()), 0o600)
}

// do performs a step, and returns its reply and the CPU time of the process that it started.
func (b *bench) do(ctx context.Context, verb, what string) (reply string, own time.Duration, err error) {
	if refused, ok := strings.CutPrefix(what, "! "); ok {
		if _, own, err = b.do(ctx, verb, refused); err == nil {
			return "", 0, errors.New("it was not refused")
		}
		return err.Error(), own, nil
	}
	target, rest, _ := strings.Cut(what, " ")
	switch verb {
	case "page":
		reply, err = b.request(ctx, http.MethodGet, target, "", "")
	case "post":
		reply, err = b.request(ctx, http.MethodPost, target, "application/x-www-form-urlencoded", rest)
	case "upload":
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, _ := form.CreateFormFile("file", "file") // a buffer takes every write
		_, _ = io.WriteString(file, unescape(rest))
		_ = form.Close()
		reply, err = b.request(ctx, http.MethodPost, target, form.FormDataContentType(), body.String())
	case "tool":
		b.coverage.add("tool " + target)
		reply, err = callTool(ctx, b.values["url"], what)
	case "tools":
		var names []string
		names, err = load.Target{URL: b.values["url"], Protocol: wire.Modern}.Tools(ctx)
		reply = strings.Join(names, " ")
	case "write":
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, []byte(unescape(rest)), 0o600))
	case "run":
		return b.command(ctx, what)
	default:
		err = errors.New("there is no such verb")
	}
	return reply, 0, err
}

// gist shortens a reply for an error's message.
func gist(reply string) string {
	if _, page, ok := strings.Cut(reply, "<h1"); ok {
		reply = page
	}
	return fmt.Sprintf("%.400q", reply)
}

func unescape(text string) string { return strings.ReplaceAll(text, `\n`, "\n") }

// request does as a browser does. The reply begins with the toast and the redirection.
func (b *bench) request(ctx context.Context, method, target, contentType, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+b.pages+target, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	b.coverage.request(method, request.URL.Path)
	if request.Header.Set("Interlock-Proof", b.proof); method == http.MethodPost {
		request.Header.Set("Content-Type", contentType)
		request.Header.Set("HX-Request", "true")
	}
	response, err := b.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	b.proof = cmp.Or(response.Header.Get("Interlock-Proof"), b.proof)
	content, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s: %s", response.Status, gist(string(content)))
	}
	toast, _ := url.PathUnescape(response.Header.Get("Interlock-Toast"))
	return toast + response.Header.Get("HX-Redirect") + string(content), err
}

func callTool(ctx context.Context, url, what string) (string, error) {
	name, arguments, _ := strings.Cut(what, " ")
	return load.Target{URL: url, Tool: name, Protocol: wire.Modern}.Call(ctx, cmp.Or(arguments, "{}"))
}

// command runs interlock. What follows " < " is its input.
func (b *bench) command(ctx context.Context, what string) (string, time.Duration, error) {
	line, input, _ := strings.Cut(what, " < ")
	args, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		return "", 0, err
	}
	for i := range args {
		b.coverage.add("run " + strings.Join(args[:i+1], " "))
	}
	cmd := b.Command(ctx, "interlock", args...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "INTERLOCK_DATA="+b.Data, "INTERLOCK_TOKEN="+b.values["token"]), strings.NewReader(unescape(input)+"\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", 0, fmt.Errorf("%w: %s", err, gist(string(output)))
	}
	return string(output), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}
