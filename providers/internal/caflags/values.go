package caflags

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
)

// setter reads the value of the flag at an index of the arguments.
type setter func(index int, value string) error

func duration(into *time.Duration) setter {
	return func(_ int, value string) (err error) {
		*into, err = time.ParseDuration(value)
		if err != nil || *into < 0 {
			return fmt.Errorf("%q is not a duration such as 90s or 10m", value)
		}
		return nil
	}
}

func positive(into *time.Duration) setter {
	return func(index int, value string) error {
		if err := duration(into)(index, value); err != nil {
			return err
		}
		if *into == 0 {
			return fmt.Errorf("%s is too short: give a duration above zero", value)
		}
		return nil
	}
}

func boolean(into *bool) setter {
	return func(_ int, value string) (err error) {
		*into, err = strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", value)
		}
		return nil
	}
}

func whole(into *int) setter {
	return func(_ int, value string) (err error) {
		*into, err = strconv.Atoi(value)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", value)
		}
		return nil
	}
}

func count(into *int) setter {
	return func(_ int, value string) (err error) {
		*into, err = strconv.Atoi(value)
		if err != nil || *into < 0 {
			return fmt.Errorf("%q is not a whole number of 0 or more", value)
		}
		return nil
	}
}

func fraction(into *float64) setter {
	return func(_ int, value string) (err error) {
		*into, err = strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(*into) || *into < 0 || *into > 1 {
			return fmt.Errorf("%q is not a number from 0 to 1", value)
		}
		return nil
	}
}

func span(into *catalog.Range) setter {
	return func(_ int, value string) (err error) {
		least, most, ok := strings.Cut(value, ":")
		if !ok {
			return fmt.Errorf("%q is not MIN:MAX", value)
		}
		*into, err = catalog.ParseRange(least, most)
		return err
	}
}

func percentage(into *float64) setter {
	return func(_ int, value string) (err error) {
		*into, err = strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(*into) || *into < 0 {
			return fmt.Errorf("%q is not a number of 0 or more", value)
		}
		return nil
	}
}
