package catalog

import "github.com/stocktake/stocktake/catalog/model"

// What is read, from package [model].
type (
	Asset        = model.Asset
	Key          = model.Key
	ID           = model.ID
	Kind         = model.Kind
	Status       = model.Status
	Attributes   = model.Attributes
	Attribute    = model.Attribute
	Holds        = model.Holds
	Link         = model.Link
	Relation     = model.Relation
	How          = model.How
	Change       = model.Change
	Line         = model.Line
	Op           = model.Op
	Serial       = model.Serial
	Activity     = model.Activity
	Model        = model.Model
	KindType     = model.KindType
	RelationType = model.RelationType
	Settings     = model.Settings
)

// What is written, and by whom, from package [model].
type (
	Curation      = model.Curation
	Annotation    = model.Annotation
	ListEdit      = model.ListEdit
	Version       = model.Version
	Deletion      = model.Deletion
	Kept          = model.Kept
	Request       = model.Request
	Purged        = model.Purged
	ExportCounts  = model.ExportCounts
	Policy        = model.Policy
	Actor         = model.Actor
	Principal     = model.Principal
	Permission    = model.Permission
	Rights        = model.Rights
	NotFoundError = model.NotFoundError
	DeniedError   = model.DeniedError
	StaleError    = model.StaleError
)

// Kinds of asset.
const (
	KindSystem    = model.KindSystem
	KindDatabase  = model.KindDatabase
	KindSchema    = model.KindSchema
	KindWorkspace = model.KindWorkspace
	KindProject   = model.KindProject
	KindFolder    = model.KindFolder
	KindTable     = model.KindTable
	KindView      = model.KindView
	KindColumn    = model.KindColumn
	KindField     = model.KindField
	KindRoutine   = model.KindRoutine
	KindJob       = model.KindJob
	KindReport    = model.KindReport
	KindFile      = model.KindFile
	KindTopic     = model.KindTopic
)

// Statuses, and the policies for what a source no longer shows.
const (
	Present    = model.Present
	Missing    = model.Missing
	Referenced = model.Referenced
	Deleted    = model.Deleted
	Report     = model.Report
	Mark       = model.Mark
	Delete     = model.Delete
)

// Relations, and the means by which a link is resolved.
const (
	Flows      = model.Flows
	References = model.References
	Calls      = model.Calls
	Joins      = model.Joins
	Native     = model.Native
	Manual     = model.Manual
	ByAlias    = model.ByAlias
	Dictionary = model.Dictionary
	Automap    = model.Automap
	Unresolved = model.Unresolved
)

// What a [Line] says has happened.
const (
	OpAdd      = model.OpAdd
	OpChange   = model.OpChange
	OpRename   = model.OpRename
	OpMissing  = model.OpMissing
	OpReturn   = model.OpReturn
	OpDelete   = model.OpDelete
	OpLink     = model.OpLink
	OpUnlink   = model.OpUnlink
	OpAnnotate = model.OpAnnotate
	OpRestore  = model.OpRestore
)

// Reasons why a missing asset may not be deleted.
const (
	HoldNarrowed = model.HoldNarrowed
	HoldFiltered = model.HoldFiltered
	HoldUnread   = model.HoldUnread
	HoldIdentity = model.HoldIdentity
	HoldMassLoss = model.HoldMassLoss
	HoldRestored = model.HoldRestored
	HoldProposal = model.HoldProposal
	HoldRejected = model.HoldRejected
)

// Permissions.
const (
	ViewAssets      = model.ViewAssets
	Curate          = model.Curate
	DeleteAssets    = model.DeleteAssets
	DeleteHarvested = model.DeleteHarvested
	Approve         = model.Approve
	OpenSources     = model.OpenSources
	ManageSources   = model.ManageSources
	RunHarvest      = model.RunHarvest
	AllowConnectors = model.AllowConnectors
	ChangeModel     = model.ChangeModel
	ManageAccess    = model.ManageAccess
	ViewRecords     = model.ViewRecords
	ReviewRecords   = model.ReviewRecords
	ManageRecords   = model.ManageRecords
)

// Attributes that mean the same for every connector.
const (
	AttrDescription = model.AttrDescription
	AttrDisplayName = model.AttrDisplayName
	AttrOwner       = model.AttrOwner
	AttrTags        = model.AttrTags
	AttrType        = model.AttrType
	AttrNullable    = model.AttrNullable
	AttrDefault     = model.AttrDefault
	AttrPosition    = model.AttrPosition
	AttrTableType   = model.AttrTableType
	AttrDefinition  = model.AttrDefinition
	AttrPrimaryKey  = model.AttrPrimaryKey
	AttrUniqueKeys  = model.AttrUniqueKeys
	AttrRowCount    = model.AttrRowCount
	AttrSizeBytes   = model.AttrSizeBytes
	AttrPartitions  = model.AttrPartitions
	AttrQueryCount  = model.AttrQueryCount
	AttrUserCount   = model.AttrUserCount
	AttrViewCount   = model.AttrViewCount
	AttrRefreshedAt = model.AttrRefreshedAt
	AttrModifiedAt  = model.AttrModifiedAt
)

// NoVersion is the [Version] of what does not exist.
const NoVersion = model.NoVersion

// The sorts of failure that callers branch on, here and in the packages above.
var (
	ErrNotFound = model.ErrNotFound
	ErrInvalid  = model.ErrInvalid
	ErrDenied   = model.ErrDenied
	ErrConflict = model.ErrConflict
)

// ParseKey reads a key such as shop.public."order items".
func ParseKey(text string) (Key, error) { return model.ParseKey(text) }

// ParseSerial reads the id of a run or a request, or a cursor.
func ParseSerial(text string) (Serial, error) { return model.ParseSerial(text) }

// Fold returns the form under which names that differ only in case are equal.
func Fold(name string) string { return model.Fold(name) }

// Permissions returns every permission.
func Permissions() []Permission { return model.Permissions() }

// AllRights returns every permission, everywhere.
func AllRights() Rights { return model.AllRights() }

// VersionOf returns the version of a value that has no Version method.
func VersionOf[T any](value T) Version { return model.VersionOf(value) }

// Errorf formats an error that is one of the sorts, such as [ErrInvalid], without saying so in its text.
func Errorf(sort error, format string, args ...any) error { return model.Errorf(sort, format, args...) }
