// Package analyze measures how far what each client shows is from what the
// server holds. It aligns the logs' clocks, joins every shown position with the
// server's track, and returns the figures as a value; it never prints.
// docs/analysis.md defines the measures.
package analyze
