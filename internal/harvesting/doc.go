// Package harvesting gives the packages of this module the parts of a harvester that are not public.
package harvesting
