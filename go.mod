module github.com/disparity/disparity

go 1.26.0
