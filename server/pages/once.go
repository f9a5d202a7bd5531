package pages

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// onceField holds a form's one-time id.
	onceField = "once"
	// An answer may show a token, so it is kept only for as long as somebody might reload it.
	answerLifetime = 15 * time.Minute
	maxAnswer      = 1 << 20
	maxAnswers     = 32 << 20
	// maxActs is how many acts are remembered as done, after their answers have gone.
	maxActs = 50_000
	// A browser drops its first request at the second click, and the act waits this long for that one.
	secondClick = 2 * time.Second
)

// Users' text is escaped, so only a template can have written such a tag.
var postedForm = regexp.MustCompile(`(<form [^>]*method="post"[^>]*)>`)

// stamp gives the forms of a page a one-time id. It also stops the browser from putting back what
// was typed when somebody goes Back, since it would not put back the version that it was typed over.
func stamp(page []byte) []byte {
	id := `<input type="hidden" name="` + onceField + `" value="` + rand.Text() + `">`
	return postedForm.ReplaceAll(page, []byte(`$1 autocomplete="off">`+id))
}

// acts are the forms that were sent lately, so that one that is sent again is answered and not done again.
type acts struct {
	mu   sync.Mutex
	byID map[actID]*act
	// done and answered are oldest first, and size counts the bytes of the answers.
	done     []actID
	answered []*act
	size     int
}

// An actID tells who sent what, and where. A form that was changed before it was sent again is another act.
type actID [sha256.Size]byte

type act struct {
	ended   chan struct{}
	awaited atomic.Bool
	at      time.Time
	answer  *recording
}

// once serves a form, unless it has been served: then it gives the first answer again. A form that
// was refused, or that only fetched a file, may be sent again.
func (a *acts) once(v *visit, serve func() error) error {
	if v.field(onceField) == "" {
		return serve()
	}
	id := actID(sha256.Sum256(fmt.Appendf(nil, "%q %q %t %s", v.Actor, v.Here(), v.Live(), v.r.PostForm.Encode())))
	for {
		this, first := a.begin(id, v.site.catalog.Now())
		if first {
			return a.perform(v, id, this, serve)
		}
		this.awaited.Store(true)
		select {
		case <-this.ended:
		case <-v.ctx.Done():
			return v.ctx.Err()
		}
		switch answer, done := a.answerOf(id, this); {
		case answer != nil:
			answer.replay(v.w)
			return nil
		case done:
			_ = v.say(nil, "That was done already, and has not been done again.")
			v.redirect(v.Here())
			return nil
		}
	}
}

func (a *acts) begin(id actID, now time.Time) (this *act, first bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.answered) > 0 && (a.size > maxAnswers || now.Sub(a.answered[0].at) > answerLifetime) {
		a.size -= a.answered[0].answer.body.Len()
		a.answered[0].answer, a.answered = nil, a.answered[1:]
	}
	for ; len(a.done) > maxActs; a.done = a.done[1:] {
		delete(a.byID, a.done[0])
	}
	if known := a.byID[id]; known != nil {
		return known, false
	}
	a.byID[id] = &act{ended: make(chan struct{})}
	return a.byID[id], true
}

func (a *acts) answerOf(id actID, this *act) (answer *recording, done bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return this.answer, a.byID[id] == this
}

func (a *acts) perform(v *visit, id actID, this *act, serve func() error) error {
	request, w := v.ctx, v.w
	deadline, _ := request.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(request), deadline)
	defer cancel()
	defer context.AfterFunc(request, func() {
		time.AfterFunc(secondClick, func() {
			if !this.awaited.Load() {
				cancel()
			}
		})
	})()
	answer := &recording{to: w}
	v.ctx, v.w = ctx, answer
	defer func() {
		v.ctx, v.w = request, w
		a.end(id, this, v.acted && w.Header().Get("Content-Disposition") == "", answer, v.site.catalog.Now())
	}()
	return serve()
}

func (a *acts) end(id actID, this *act, done bool, answer *recording, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer close(this.ended)
	if !done {
		delete(a.byID, id)
		return
	}
	a.done = append(a.done, id)
	if answer.status != 0 && answer.body.Len() <= maxAnswer {
		answer.to = nil
		this.answer, this.at = answer, now
		a.answered, a.size = append(a.answered, this), a.size+answer.body.Len()
	}
}

// A recording passes an answer on, and keeps a copy.
type recording struct {
	to     http.ResponseWriter
	status int
	header http.Header
	body   bytes.Buffer
}

func (r *recording) Header() http.Header { return r.to.Header() }

func (r *recording) Unwrap() http.ResponseWriter { return r.to }

func (r *recording) WriteHeader(status int) {
	r.status, r.header = status, r.to.Header().Clone()
	// They belong to whatever compresses the answer on its way.
	r.header.Del("Content-Encoding")
	r.header.Del("Content-Length")
	r.to.WriteHeader(status)
}

func (r *recording) Write(p []byte) (int, error) {
	if r.body.Len() <= maxAnswer {
		r.body.Write(p)
	}
	return r.to.Write(p)
}

func (r *recording) replay(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header.Clone())
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body.Bytes()) // it fails only if the client has left
}
