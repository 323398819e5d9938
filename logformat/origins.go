package logformat

import (
	"fmt"

	"github.com/disparity/disparity/logformat/internal/text"
)

// An origin is a field named as if it said whose log a sample belongs to. It may
// also name an entity's owner or scene node, but then has one value for each.
type origin struct {
	name     string
	byEntity map[string]string
}

// originNamed returns nil if a field of that name cannot tell logs apart.
func originNamed(name string, role Role) *origin {
	if name = foldName(name); name == "node" || name == "session" || name == "role" || name == "client" && role == RoleClient {
		return &origin{name, map[string]string{}}
	}
	return nil
}

// check refuses a file that holds the views of several nodes or runs, which would be read as one.
func (o *origin) check(entity string, value []byte) error {
	first, seen := o.byEntity[entity]
	switch {
	case len(value) == 0 || len(value) > maxNameBytes:
	case o.name == "role" && !equalFold(value, string(RoleServer)) && !equalFold(value, string(RoleClient)): // a part in the game
	case !seen:
		o.byEntity[entity] = string(value)
	case first != string(value):
		return fatal{fmt.Errorf("entity %q is logged under %s %q and %q; keep one file for each node and run, or rename that field if it means something else",
			text.Excerpt([]byte(entity)), o.name, text.Excerpt([]byte(first)), text.Excerpt(value))}
	}
	return nil
}

// jsonOrigins holds what each key of a JSON file is, nil for most.
type jsonOrigins map[string]*origin

// check looks at the line that r has just cut.
func (origins jsonOrigins) check(r *Reader) error {
	if r.row.given&positionFields != positionFields {
		return nil
	}
	for _, m := range r.object.Members {
		o, seen := origins[string(m.Key)]
		if !seen {
			o = originNamed(string(m.Key), r.header.Role)
			origins[string(m.Key)] = o
		}
		if o == nil {
			continue
		}
		if err := o.check(string(r.row.values[fieldEntity]), m.Value); err != nil {
			return err
		}
	}
	return nil
}
