package snapshot

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/scope"
)

func keptSnapshot() *Snapshot {
	s := New(model.Origin{}, scope.Filter{})
	s.Follow(nil)
	s.Add(model.Item{Place: scope.Place{"d"}, Kind: model.KindDatabase})
	s.Keep(scope.Place{"d"}, "1")
	return s
}

func TestEveryFieldOfAnOutlineIsSaved(t *testing.T) {
	s := keptSnapshot()
	want := s.Root().Child("d")
	for field, value := range reflect.ValueOf(want).Elem().Fields() {
		switch {
		case !field.IsExported() || !value.IsZero():
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.Kind() == reflect.String:
			value.SetString(field.Name)
		default:
			value.Set(reflect.ValueOf(7).Convert(field.Type))
		}
	}
	saved, err := Load("key", s.Save("key"))
	require.NoError(t, err)
	require.Equal(t, want, saved.root.Child("d"))
}

func TestADamagedReadingIsNotLoaded(t *testing.T) {
	parts := keptSnapshot().Save("key")
	_, err := Load("another key", parts)
	require.Error(t, err)
	_, err = Load("key", parts[:1])
	require.Error(t, err)
	for _, part := range parts {
		for i := range part {
			part[i]++
			_, err = Load("key", parts)
			require.Error(t, err)
			part[i]--
		}
	}
}
