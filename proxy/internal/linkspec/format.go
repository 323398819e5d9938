package linkspec

import (
	"strings"

	"github.com/disparity/disparity/proxy/impair"
)

// inForce returns the settings of a direction that are not at their defaults.
func inForce(s *settings) map[string]string {
	values := map[string]string{}
	for _, k := range Keys {
		if text := k.get(s); text != k.get(new(settings)) {
			values[k.Name] = text
		}
	}
	return values
}

// each calls f for every setting in force, in the order of the manual.
func each(link impair.Link, f func(name, value string)) {
	up, down := inForce(&link.Up), inForce(&link.Down)
	emit := func(name, value string) {
		if value != "" {
			f(name, value)
		}
	}
	for _, k := range Keys {
		if up[k.Name] == down[k.Name] {
			emit(k.Name, up[k.Name])
			continue
		}
		emit("up-"+k.Name, up[k.Name])
		emit("down-"+k.Name, down[k.Name])
	}
	if link.RebindEvery > 0 {
		f("rebind-every", formatDuration(link.RebindEvery))
	}
}

// Format returns the settings that make link from a perfect one.
func Format(link impair.Link) map[string]string {
	values := map[string]string{}
	each(link, func(name, value string) { values[name] = value })
	// A setting outlives the one that it needs, as a shape does when the jitter is turned off.
	for prefix, n := range (Change{values: values}).unmet(&link) {
		values[prefix+n.oneOf[0]] = "0"
	}
	return values
}

// Spell writes out the settings in force on one line.
func Spell(link impair.Link) string {
	var words []string
	each(link, func(name, value string) { words = append(words, name+"="+strings.ReplaceAll(value, " ", ",")) })
	if len(words) == 0 {
		return "perfect"
	}
	return strings.Join(words, " ")
}

// Describe is like Spell, but calls a preset by its name.
func Describe(link impair.Link) string {
	for _, p := range Presets {
		if preset, err := presetLink(p.Name); err == nil && preset == link {
			return p.Name
		}
	}
	return Spell(link)
}
