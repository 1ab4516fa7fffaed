package catalog

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Leads says, as of one instant, who could know of some entities. One that existed then was in a region that is Named
// for it, or that one of the Nodes will name, unless there are regions that neither covers.
type Leads struct {
	// Named has, for each entity, the regions that the stored index gives.
	Named [][]region.Key
	// Nodes is the register: those that keep any region.
	Nodes []string
	// Unindexed lists the worlds with a region that has no custodian, and Lapsed is set if some region has one from before
	// storage went back.
	Unindexed []string
	Lapsed    bool
	// Stamp is at least that of the commit which removed an entity from a region that storage keeps, or that has retired.
	Stamp uint64
}

// Consult returns the leads for some entities, each named by Ref or else by NetworkID.
func (c Catalog) Consult(ctx context.Context, subjects []wire.Identity) (Leads, error) {
	terms := make([]Term, len(subjects))
	for i, id := range subjects {
		terms[i] = TermOf(id)
	}
	found, err := c.scanIndex(ctx, terms)
	if err != nil {
		return Leads{}, err
	}
	leads := Leads{Named: make([][]region.Key, len(subjects)), Stamp: found.Stamp}
	for _, row := range found.Rows[0] {
		custodian, kept, _ := strings.Cut(row.Key[len(rowCustodian):], "/")
		escaped, _, _ := strings.Cut(custodian, "@")
		node, _ := url.QueryUnescape(escaped) // If it fails, the custodian matches no case but the last.
		switch key, err := readRegion(kept); {
		case err != nil:
			return Leads{}, err
		case custodian == noCustody(key.World):
			leads.Unindexed = append(leads.Unindexed, key.World)
		case custodian == nodeCustody(node, found.Generation):
			leads.Nodes = append(leads.Nodes, node)
		default:
			leads.Lapsed = true
		}
	}
	for i := range subjects {
		for _, row := range found.Rows[i+1] {
			key, err := readRegion(row.Key[len(indexKey(0, "")):])
			if err != nil {
				return Leads{}, err
			}
			leads.Named[i] = append(leads.Named[i], key)
		}
	}
	return leads, nil
}

// manyTerms is how many are worth reading as one stretch of the index, if they are in order.
const manyTerms = 256

// scanIndex reads the register, and then the rows of each term.
func (c Catalog) scanIndex(ctx context.Context, terms []Term) (table.Snapshot, error) {
	register := table.Prefix(rowCustodian)
	register.Firsts = true
	if len(terms) >= manyTerms && slices.IsSorted(terms) {
		stretch := table.Prefix(indexKey(terms[len(terms)-1], ""))
		stretch.From, stretch.Limit = indexKey(terms[0], ""), 2*len(terms)
		found, err := c.scanBuilt(ctx, register, stretch)
		if err != nil {
			return found, err
		}
		if rows := found.Rows[1]; len(rows) < stretch.Limit { // Otherwise it is mostly of other terms.
			found.Rows = append(found.Rows[:1], rowsOfEach(terms, rows)...)
			return found, nil
		}
	}
	ranges := append(make([]table.Range, 0, len(terms)+1), register)
	for _, t := range terms {
		ranges = append(ranges, table.Prefix(indexKey(t, "")))
	}
	return c.scanBuilt(ctx, ranges...)
}

// rowsOfEach shares some rows of the index among some terms, which are in order.
func rowsOfEach(terms []Term, rows []table.Row) [][]table.Row {
	each := make([][]table.Row, len(terms))
	for _, row := range rows {
		t := Term(lastNumber(row.Key[:min(len(row.Key), len(indexKey(0, "")))]))
		for i, _ := slices.BinarySearch(terms, t); i < len(terms) && terms[i] == t; i++ {
			each[i] = append(each[i], row)
		}
	}
	return each
}
