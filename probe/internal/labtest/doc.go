// Package labtest holds the tests that install the programs and use them as a lab
// would: as separate processes, away from the source, beside outside tools.
package labtest
