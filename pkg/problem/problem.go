// Package problem is the error that mcpctl shows to people: what went wrong,
// what to do next, and which exit code that deserves.
package problem

import (
	"errors"
	"fmt"
)

// Kind classifies a problem. Its value is the program's exit code.
type Kind int

// The kinds of problem.
const (
	Failed  Kind = 1 // a server or a tool call failed
	Invalid Kind = 2 // bad usage, input or config, or refused by a rule
	Unmet   Kind = 3 // something needs a login, secret, variable or trust
	Drift   Kind = 4 // a check found a difference
)

// Error is a problem with its next step.
type Error struct {
	Kind Kind
	Hint string
	Err  error
}

// New formats a problem as fmt.Errorf does, %w included.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Invalidf formats a problem of the commonest kind.
func Invalidf(format string, args ...any) *Error {
	return New(Invalid, format, args...)
}

// WithHint sets the next step and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// KindOf returns the kind of the outermost problem in err, or Invalid.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Invalid
}

// HintOf returns the outermost hint in err, or "".
func HintOf(err error) string {
	for {
		e, ok := errors.AsType[*Error](err)
		if !ok {
			return ""
		}
		if e.Hint != "" {
			return e.Hint
		}
		err = e.Err
	}
}
