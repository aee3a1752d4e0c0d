package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// jsonSample is written as PHP and Python write JSON: with \/, and with an emoji as a surrogate pair.
const jsonSample = "\t" + `{
	"endpoints": {
		"caf\u00e9-\ud83d\ude80": {
			"provider": "stripe",
			"secrets": [{"file": ".\/old.secret", "id": "a \"b\"\t\\\/"}],
			"ttl": "30d"
		}
	}
}`

func TestAJSONConfigMayUseEveryEscape(t *testing.T) {
	inFolder(t)
	for name, save := range saved {
		e := mustLoad(t, save(jsonSample)).Endpoints["café-🚀"]
		if assert.NotNil(t, e, name) {
			assert.Equal(t, "a \"b\"\t\\/", keyID(t, e, oldSecret), name)
		}
	}
}

func TestAMistakeInJSONNamesItsLine(t *testing.T) {
	inFolder(t)
	assert.Regexp(t, `^h.yaml:6: .*ttl: expected a duration`, problem(t, strings.Replace(jsonSample, "30d", "30", 1)))
	assert.Contains(t, problem(t, strings.Replace(jsonSample, `"ttl"`, "// a month\n\"ttl\"", 1)), "h.yaml:6: not valid JSON; remove comments")
	assert.Contains(t, problem(t, strings.Replace(jsonSample, `"30d"`, `"30d",`, 1)), "h.yaml:7: not valid JSON")
	assert.Contains(t, problem(t, "// exported\n"+jsonSample), "h.yaml:1: not valid JSON; remove comments")
	assert.Contains(t, problem(t, "```json\n{}\n```\n"), "line 1 is a Markdown code fence")
}

func TestAWholeNumberMayHaveAPoint(t *testing.T) {
	inFolder(t)
	assert.EqualValues(t, 30, mustLoad(t, `{"backlog": {"events": 30.0}}`).Backlog.Events)
	assert.Contains(t, problem(t, `{"backlog": {"events": 1.000}}`), "expected a whole number")
}
