// Package ec2types holds the specifications and prices of EC2's instance types. The head of types.csv says
// where they are from.
package ec2types

import (
	_ "embed"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Type is one instance type. A number that EC2 does not state is 0.
type Type struct {
	Name, Arch, Maker string
	// Hypervisor is empty on bare metal.
	Hypervisor      string
	VCPUs, MiB, MHz int
	// NetworkMbps is the baseline bandwidth, and EBSMbps the greatest.
	NetworkMbps, EBSMbps int
	NVMeGB               int
	// Interfaces are those of the default network card, and Addresses those of each interface.
	Interfaces, Addresses  int
	BranchInterfaces, EFAs int
	GPU, Accelerator       Device
	GPUMiB, NeuronCores    int
	EncryptsInTransit      bool
	// Price is for an hour of Linux on demand in us-east-1.
	Price float64
}

// Device is so many like GPUs or accelerators.
type Device struct {
	Name, Maker string
	Count       int
}

// Header names the columns of the table.
const Header = "name,arch,maker,hypervisor,gpu,gpuMaker,accelerator,acceleratorMaker,vCPUs,MiB,MHz,networkMbps," +
	"ebsMbps,nvmeGB,interfaces,addresses,branchInterfaces,efas,gpus,gpuMiB,accelerators,neuronCores,encrypts,price"

func (t *Type) columns() (texts []*string, numbers []*int) {
	g, a := &t.GPU, &t.Accelerator
	return []*string{&t.Name, &t.Arch, &t.Maker, &t.Hypervisor, &g.Name, &g.Maker, &a.Name, &a.Maker}, []*int{
		&t.VCPUs, &t.MiB, &t.MHz, &t.NetworkMbps, &t.EBSMbps, &t.NVMeGB, &t.Interfaces, &t.Addresses,
		&t.BranchInterfaces, &t.EFAs, &g.Count, &t.GPUMiB, &a.Count, &t.NeuronCores,
	}
}

// Row returns the type as a row of the table.
func (t *Type) Row() (row []string) {
	texts, numbers := t.columns()
	for _, text := range texts {
		row = append(row, *text)
	}
	for _, n := range numbers {
		row = append(row, strconv.Itoa(*n))
	}
	return append(row, strconv.FormatBool(t.EncryptsInTransit), strconv.FormatFloat(t.Price, 'f', -1, 64))
}

//go:embed types.csv
var table string

// All returns every type, by name. The caller must not change them.
var All = sync.OnceValue(func() (all []Type) {
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comment = '#'
	rows, _ := reader.ReadAll() // A test holds the table to its form.
	for _, row := range rows[1:] {
		var t Type
		texts, numbers := t.columns()
		for i, text := range texts {
			*text = row[i]
		}
		for i, n := range numbers {
			*n, _ = strconv.Atoi(row[len(texts)+i])
		}
		t.EncryptsInTransit = row[len(row)-2] == "true"
		t.Price, _ = strconv.ParseFloat(row[len(row)-1], 64)
		all = append(all, t)
	}
	return all
})

// Find returns the type of that name.
func Find(name string) (t Type, found bool) {
	i, found := slices.BinarySearchFunc(
		All(),
		name,
		func(t Type, name string) int { return strings.Compare(t.Name, name) },
	)
	if found {
		t = All()[i]
	}
	return t, found
}
