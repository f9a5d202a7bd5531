package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
)

// Turns bounds how many requests of one sort a process works on, in all and for each caller, so
// that nobody can keep the others out. The rest wait.
type Turns struct {
	all      chan struct{}
	each     int
	what     string
	patience time.Duration

	mu     sync.Mutex
	shares map[model.Actor]*share
}

// A share is one caller's turns. It lasts while the caller has requests, served or waiting.
type share struct {
	taken    chan struct{}
	requests int
}

// NewTurns returns room for some requests at once, which are named by what.
func NewTurns(inAll, forEachCaller int, what string, patience time.Duration) *Turns {
	return &Turns{
		all: make(chan struct{}, inAll), each: forEachCaller, what: what, patience: patience,
		shares: map[model.Actor]*share{},
	}
}

var errBusy = errors.New("the server is busy")

// Take waits for a turn for the actor of ctx, which done gives back.
func (t *Turns) Take(ctx context.Context) (done func(), err error) {
	caller, _ := model.PrincipalOf(ctx)
	own, leave := t.join(caller.Actor)
	waiting, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	if !take(waiting, own) {
		leave()
		return nil, fmt.Errorf("%w with %d %s of yours: try again when one has ended", errBusy, t.each, t.what)
	}
	if !take(waiting, t.all) {
		<-own
		leave()
		return nil, fmt.Errorf("%w with %d %s: try again when one has ended", errBusy, cap(t.all), t.what)
	}
	return func() {
		<-t.all
		<-own
		leave()
	}, nil
}

func take(ctx context.Context, turns chan struct{}) bool {
	select {
	case turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *Turns) join(caller model.Actor) (taken chan struct{}, leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.shares[caller]
	if own == nil {
		own = &share{taken: make(chan struct{}, t.each)}
		t.shares[caller] = own
	}
	own.requests++
	return own.taken, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		own.requests--
		if own.requests == 0 {
			delete(t.shares, caller)
		}
	}
}

// Serve serves each request in its turn.
func (t *Turns) Serve(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		done, err := t.Take(r.Context())
		if err != nil {
			Refuse(w, http.StatusTooManyRequests, err.Error())
			return
		}
		defer done()
		next.ServeHTTP(w, r)
	})
}
