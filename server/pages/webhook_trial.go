package pages

import "github.com/stocktake/stocktake/catalog"

func (s *site) testWebhook(v *visit) error {
	id, err := serialOf(v.field("id"))
	if err != nil {
		return err
	}
	attempt, err := s.hooks.Test(v.ctx, id)
	if attempt.Error != "" {
		return catalog.Errorf(catalog.ErrConflict, "the test failed: %s", attempt.Error)
	}
	return v.say(err, "The receiver took the test.")
}
