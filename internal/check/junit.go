package check

import (
	"encoding/xml"
	"fmt"
	"strings"

	"mcpctl/internal/redact"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the report as one suite of this name, with one case a server.
func (r *Report) JUnit(suite string) []byte {
	seconds := func(milliseconds int64) string { return fmt.Sprintf("%.3f", float64(milliseconds)/1000) }
	var file junitFile
	var longest int64
	for _, entry := range r.entries() {
		test := junitCase{Name: entry.ID, Class: strings.ReplaceAll(suite, " ", "."), Time: seconds(entry.DurationMS)}
		for _, warning := range entry.Warnings {
			test.Output += "warning: " + redact.Printable(warning) + "\n"
		}
		for _, finding := range entry.findings {
			if test.Failure == nil {
				test.Failure = &junitFailure{Message: redact.Line(finding.Message), Type: finding.Cause}
				file.Failures++
			}
			test.Failure.Text += redact.Printable(finding.text()) + "\n"
		}
		file.Suite.Cases, longest = append(file.Suite.Cases, test), max(longest, entry.DurationMS)
	}
	file.Name, file.Tests, file.Time = suite, len(file.Suite.Cases), seconds(longest)
	file.Suite.junitCounts = file.junitCounts
	body, _ := xml.MarshalIndent(file, "", "  ") // it has only strings and numbers
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body)
}
