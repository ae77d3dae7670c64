// Package tokens estimates what text costs a model.
package tokens

// Estimate returns the tokens that a JSON value, such as a tool's definition,
// takes in a model's context.
func Estimate(raw []byte) int { return (len(raw) + 3) / 4 }
