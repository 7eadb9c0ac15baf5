package magnum

import (
	"github.com/simrun/simrun/internal/catalog"
)

var (
	failedMemberLingers = catalog.Switch{
		Name:    "magnum.failedMemberLingers",
		Default: "false",
		Doc:     "Whether a refused member that a resize removes is still listed as CREATE_FAILED until the other new members are built.",
	}
	failureLag = catalog.Switch{
		Name: "magnum.failureLag", Default: "20s",
		Doc: "How long a member whose server Nova refuses is in progress before it has failed.",
	}
	goneMemberDeletes = catalog.Switch{
		Name: "magnum.goneMemberDeletes", Default: "true",
		Doc: "Whether deleting a member whose server has gone succeeds. If not, it is DELETE_FAILED until the next resize.",
	}
	mapsDeletingMembers = catalog.Switch{
		Name: "magnum.mapsDeletingMembers", Default: "false",
		Doc: "Whether refs_map still holds a member while it is being deleted.",
	}
	memberUpdateTime = catalog.Switch{
		Name: "magnum.memberUpdateTime", Default: "0s",
		Doc: "How long the members that a resize leaves alone are UPDATE_IN_PROGRESS.",
	}
	nullRefsMap = catalog.Switch{
		Name: "magnum.nullRefsMap", Default: "false",
		Doc: "Whether refs_map is null while its node group is being deleted.",
	}
	overlappingResize = catalog.Switch{
		Name: "magnum.overlappingResize", Default: "wins", Values: []string{"wins", "fails"},
		Doc: "What becomes of a resize while an earlier one is in progress. One that fails is still answered with 202.",
	}
	quotaWording = catalog.Switch{
		Name:    "magnum.quotaWording",
		Default: "quota",
		Values:  []string{"quota", "limit"},
		Doc:     "Whether the reason for a refusal over quota has the word quota, as Nova's does, or speaks only of a limit, as Cinder's can.",
	}
	refsMapLag = catalog.Switch{
		Name: "magnum.refsMapLag", Default: "10s",
		Doc: "How long after its launch a server's id appears in refs_map.",
	}
	resizeLag = catalog.Switch{
		Name: "magnum.resizeLag", Default: "0s",
		Doc: "How long after its 202 a resize takes effect.",
	}
	stackTimeout = catalog.Switch{
		Name: "magnum.stackTimeout", Default: "1h",
		Doc: "How long Heat waits for a new member whose server stopped or vanished while it booted.",
	}
	systemUUID = catalog.Switch{
		Name:    "magnum.systemUUID",
		Default: "equal",
		Values:  []string{"equal", "upper", "swapped"},
		Doc:     "How a Node's systemUUID relates to its server's id: the same, in upper case, or with the first three fields in the other byte order.",
	}
	tokenLife = catalog.Switch{
		Name: "magnum.tokenLife", Default: "1h",
		Doc: "How long a Keystone token is valid.",
	}
)

func switches() []catalog.Switch {
	return []catalog.Switch{
		failedMemberLingers,
		failureLag,
		goneMemberDeletes,
		mapsDeletingMembers,
		memberUpdateTime,
		nullRefsMap,
		overlappingResize,
		quotaWording,
		refsMapLag,
		resizeLag,
		stackTimeout,
		systemUUID,
		tokenLife,
	}
}
