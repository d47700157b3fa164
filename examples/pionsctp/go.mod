module github.com/sendpath/sendpath/examples/pionsctp

go 1.25.0

require (
	github.com/pion/sctp v1.12.4
	github.com/sendpath/sendpath v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/sync v0.20.0
)

require (
	github.com/pion/logging v0.2.4 // indirect
	github.com/pion/randutil v0.1.0 // indirect
	github.com/pion/transport/v5 v5.1.7 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/sendpath/sendpath => ../..
