//go:build !linux

package main

// releaseProgram leaves the pages of the program's own file to the system.
func releaseProgram() {}
