package tableau

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQueriesAreCheckedAgainstTheSchema(t *testing.T) {
	for query, want := range map[string]string{
		"{ workbooksConnection { nodes { colour } } }":                         "FieldUndefined",
		"{ fieldsConnection { nodes { formula } } }":                           "FieldUndefined",
		"{ fieldsConnection(offset: 1) { nodes { id } } }":                     "UnknownArgument",
		"{ fieldsConnection(filter: {luidWithin: null}) { nodes { id } } }":    "WrongType",
		"{ fieldsConnection(first: $n) { nodes { id } } }":                     "UndefinedVariable",
		"{ fieldsConnection { nodes { ... on CalculatedField { formula } } } ": "InvalidSyntax",
	} {
		_, err := parse(query, nil)
		assert.ErrorContains(t, err, want, query)
	}
}
