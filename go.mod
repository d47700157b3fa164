module github.com/sendpath/sendpath

go 1.25.0

require (
	github.com/stretchr/testify v1.12.1
	golang.org/x/exp v0.0.0-20260410095643-746e56fc9e2f
	golang.org/x/sys v0.43.0
	golang.org/x/term v0.42.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect
