package report

import (
	"strings"

	"github.com/disparity/disparity/analyze"
	"github.com/disparity/disparity/analyze/report/internal/doc"
)

func (s *summary) verdictList() []doc.Block {
	var blocks []doc.Block
	for _, verdicts := range groupBy(s.Verdicts, func(v analyze.Verdict) [2]string { return [2]string{v.Pool, string(v.View)} }) {
		var list doc.List
		for _, v := range verdicts {
			list = append(list, strings.NewReplacer("`"+v.Method+"`", v.Method, "`"+v.Baseline+"`", v.Baseline).Replace(v.Text))
		}
		blocks = append(blocks, doc.Subheading(s.subject(verdicts[0].Pool, verdicts[0].View)), list)
	}
	return blocks
}

func (s *summary) modelTables() []doc.Block { return nil }
