// Package rxetrace holds packet traces of Linux Soft-RoCE (rxe), and the tests
// that replay them through psncredit and rctimer. It has no API.
package rxetrace
