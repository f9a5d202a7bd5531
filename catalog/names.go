package catalog

import "github.com/stocktake/stocktake/catalog/model"

// What is read, from package [model].
type (
	// An Asset is a system, database, table, column, job or the like.
	Asset = model.Asset
	// A Key is the list of names that leads to an asset. It follows renames.
	Key = model.Key
	// An ID identifies an asset for good.
	ID = model.ID
	// A Kind says what sort of thing an asset is.
	Kind = model.Kind
	// A Status says whether an asset is in its source.
	Status = model.Status
	// Attributes are what sources say about an asset.
	Attributes = model.Attributes
	// An Attribute is a name and a value.
	Attribute = model.Attribute
	// Holds are the reasons why a missing asset may not be deleted.
	Holds = model.Holds
	// A Link joins two assets.
	Link = model.Link
	// A Relation is the type of a link.
	Relation = model.Relation
	// How says by what means a link found its asset.
	How = model.How
	// A Change is a [Line] in the history, with when and by whom.
	Change = model.Change
	// A Line is one thing that happened to an asset, or that a preview says would.
	Line = model.Line
	// An Op is the kind of a [Line].
	Op = model.Op
	// A Restriction is a way in which a [Line] breaks a table's writers.
	Restriction = model.Restriction
	// A Serial numbers runs, changes or inbox items in order.
	Serial = model.Serial
	// An Activity is something that was done to the catalogue as a whole.
	Activity = model.Activity
	// A Model lists the kinds of asset and the types of link in a catalogue.
	Model = model.Model
	// A KindType is a kind of asset in the [Model].
	KindType = model.KindType
	// A RelationType is a type of link in the [Model].
	RelationType = model.RelationType
	// Settings hold for a whole catalogue.
	Settings = model.Settings
)

// What is written, and by whom, from package [model].
type (
	// Curation is what people wrote about an asset. No sync changes it.
	Curation = model.Curation
	// An Annotation is an edit to a [Curation].
	Annotation = model.Annotation
	// A ListEdit changes a set of tags, owners or terms.
	ListEdit = model.ListEdit
	// A Version stands for what something held when it was read.
	Version = model.Version
	// A Deletion counts what came of a request to delete.
	Deletion = model.Deletion
	// Kept is an asset that a deletion left, and why.
	Kept = model.Kept
	// A Request asks for approval to delete.
	Request = model.Request
	// A DeletionStatus says whether an asset waits to be deleted.
	DeletionStatus = model.DeletionStatus
	// Purged counts what retention removed for good.
	Purged = model.Purged
	// ExportCounts counts what an export or an import held.
	ExportCounts = model.ExportCounts
	// A Policy says what becomes of an asset that its source no longer shows.
	Policy = model.Policy
	// An Actor is the person or program in whose name something is written.
	Actor = model.Actor
	// A Principal is whoever a call is made for.
	Principal = model.Principal
	// A Permission is one thing that an actor may do.
	Permission = model.Permission
	// Rights say where an actor holds each permission.
	Rights = model.Rights
	// A NotFoundError reports a key that leads to no asset.
	NotFoundError = model.NotFoundError
	// A FieldError says which of the values that were given an error is about.
	FieldError = model.FieldError
	// A DeniedError reports a missing permission.
	DeniedError = model.DeniedError
	// A StaleError reports a write that would have undone another's.
	StaleError = model.StaleError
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
	AttrMeta        = model.AttrMeta
	AttrType        = model.AttrType
	AttrNullable    = model.AttrNullable
	AttrDefault     = model.AttrDefault
	AttrPosition    = model.AttrPosition
	AttrTableType   = model.AttrTableType
	AttrDefinition  = model.AttrDefinition
	AttrChecksum    = model.AttrChecksum
	AttrUses        = model.AttrUses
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

// Attributes that say what a table accepts.
const (
	AttrChecks        = model.AttrChecks
	AttrIndexes       = model.AttrIndexes
	AttrEnumValues    = model.AttrEnumValues
	AttrGenerated     = model.AttrGenerated
	AttrGeneratedAs   = model.AttrGeneratedAs
	AttrAutoIncrement = model.AttrAutoIncrement
)

// The ways in which a [Line] breaks writers.
const (
	RestrictRequired = model.RestrictRequired
	RestrictNotNull  = model.RestrictNotNull
	RestrictDefault  = model.RestrictDefault
	RestrictEnum     = model.RestrictEnum
	RestrictUnique   = model.RestrictUnique
	RestrictCheck    = model.RestrictCheck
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

// InField returns err as a [*FieldError], or nil if err is nil.
func InField(field string, err error) error { return model.InField(field, err) }
