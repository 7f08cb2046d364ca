package hdfs

// The numbers of HDFS's protobuf fields and enums. Each group is one message,
// under its name in Hadoop's .proto files.

const clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

// Every reply of the NameNode that we read has its result in the first field,
// and most requests have their path there.
const (
	replyResult = 1
	requestPath = 1
)

// The NameNode's requests.
const (
	// GetListingRequestProto
	listStartAfter   = 2
	listNeedLocation = 3

	// MkdirsRequestProto
	mkdirsPermission   = 2
	mkdirsCreateParent = 3

	// SetPermissionRequestProto
	chmodPermission = 2

	// SetTimesRequestProto
	timesModified = 2
	timesAccessed = 3

	// Rename2RequestProto
	renameTo        = 2
	renameOverwrite = 3

	// DeleteRequestProto
	deleteRecursive = 2

	// GetDelegationTokenRequestProto
	tokenRenewer = 1

	// GetBlockLocationsRequestProto
	locateOffset = 2
	locateLength = 3

	// CreateRequestProto
	createPermission    = 2
	createClient        = 3
	createFlags         = 4
	createParent        = 5
	createReplication   = 6
	createBlockSize     = 7
	createCryptoVersion = 8

	// AddBlockRequestProto
	addBlockClient   = 2
	addBlockPrevious = 3
	addBlockExclude  = 4
	addBlockFileID   = 5

	// AbandonBlockRequestProto
	abandonBlock  = 1
	abandonPath   = 2
	abandonClient = 3
	abandonFileID = 4

	// CompleteRequestProto
	completeClient = 2
	completeLast   = 3
	completeFileID = 4

	// RenewLeaseRequestProto
	leaseClient = 1

	// GetAdditionalDatanodeRequestProto
	addNodeBlock      = 2
	addNodeExisting   = 3
	addNodeExclude    = 4
	addNodeCount      = 5
	addNodeClient     = 6
	addNodeStorageIDs = 7
	addNodeFileID     = 8

	// UpdateBlockForPipelineRequestProto
	restampBlock  = 1
	restampClient = 2

	// UpdatePipelineRequestProto
	updateClient     = 1
	updateOldBlock   = 2
	updateNewBlock   = 3
	updateNodes      = 4
	updateStorageIDs = 5
)

// What the NameNode's messages hold.
const (
	// FsPermissionProto
	permissionBits = 1

	// DirectoryListingProto
	listingEntries   = 1
	listingRemaining = 2

	// HdfsFileStatusProto
	statusType        = 1
	statusName        = 2
	statusLength      = 3
	statusPermission  = 4
	statusOwner       = 5
	statusModified    = 7
	statusReplication = 10
	statusFileID      = 13
	statusEncryption  = 15
	statusFlags       = 18

	// FsServerDefaultsProto
	defaultsEncrypt     = 6
	defaultsKeyProvider = 9

	// LocatedBlocksProto
	fileLength       = 1
	fileBlocks       = 2
	fileOpen         = 3
	fileLastComplete = 5
	fileEncryption   = 6
	fileErasureCode  = 7

	// LocatedBlockProto
	locatedID           = 1
	locatedOffset       = 2
	locatedNodes        = 3
	locatedToken        = 5
	locatedStorageTypes = 7
	locatedStorageIDs   = 8

	// ExtendedBlockProto
	blockPool   = 1
	blockID     = 2
	blockStamp  = 3
	blockLength = 4

	// DatanodeInfoProto, and its DatanodeIDProto
	nodeID       = 1
	nodeIP       = 1
	nodeHostName = 2
	nodePort     = 4

	// EncryptionZoneProto
	zoneSuite = 3

	// FileEncryptionInfoProto
	encryptionSuite      = 1
	encryptionKey        = 3
	encryptionIV         = 4
	encryptionKeyName    = 5
	encryptionKeyVersion = 6

	// DataEncryptionKeyProto
	keyID        = 1
	keyPool      = 2
	keyNonce     = 3
	keySecret    = 4
	keyAlgorithm = 6
)

// The NameNode's enums and flags.
const (
	typeFolder = 1

	statusFlagEncrypted = 0x02

	createFlagCreate    = 0x01
	createFlagOverwrite = 0x02
	// createFlagReplicate asks for plain copies inside an erasure-coded folder.
	createFlagReplicate = 0x80

	cryptoVersionZones = 2

	storageDisk = 1
)

// A request to a DataNode is a version, one of these operations, and a message.
const (
	transferVersion = 28

	opWriteBlock    = 80
	opReadBlock     = 81
	opTransferBlock = 86
)

// The DataNode's messages.
const (
	// Every operation starts with a ClientOperationHeaderProto, which holds a BaseHeaderProto.
	opHeader     = 1
	headerBase   = 1
	headerClient = 2
	baseBlock    = 1
	baseToken    = 2

	// OpReadBlockProto
	readOffset = 2
	readLength = 3

	// OpWriteBlockProto
	writeTargets      = 2
	writeStage        = 4
	writePipelineSize = 5
	writeMinReceived  = 6
	writeMaxReceived  = 7
	writeStamp        = 8
	writeChecksum     = 9
	writeStorageType  = 11
	writeTargetTypes  = 12
	writeStorageID    = 16
	writeTargetIDs    = 17

	// OpTransferBlockProto
	transferTargets     = 2
	transferTargetTypes = 3
	transferTargetIDs   = 4

	// ChecksumProto
	checksumKind      = 1
	checksumChunkSize = 2

	// BlockOpResponseProto, and its ReadOpChecksumInfoProto
	responseStatus       = 1
	responseFirstBadLink = 2
	responseReadInfo     = 4
	responseMessage      = 5
	readInfoChecksum     = 1

	// ClientReadStatusProto
	readStatus = 1

	// PacketHeaderProto
	packetOffset   = 1
	packetSequence = 2
	packetLast     = 3
	packetLength   = 4

	// PipelineAckProto
	ackSequence = 1
	ackStatuses = 2

	// DataTransferEncryptorMessageProto
	saslStatus  = 1
	saslPayload = 2
	saslMessage = 3
	saslCipher  = 4

	// CipherOptionProto. In and out are as the DataNode sees them.
	cipherSuite  = 1
	cipherInKey  = 2
	cipherInIV   = 3
	cipherOutKey = 4
	cipherOutIV  = 5
)

// The DataNode's enums.
const (
	stageStreamingRecovery = 3
	stageCloseRecovery     = 5
	stageCreate            = 6

	checksumNone   = 0
	checksumCRC32  = 1
	checksumCRC32C = 2

	statusSuccess = 0

	saslUnknownKey = 1

	suiteAES = 2
)

func statusText(status int64) string {
	switch status {
	case 2:
		return "a wrong checksum"
	case 4:
		return "the block exists"
	case 5:
		return "the block's access token was refused"
	case 8:
		return "it is restarting"
	}
	return "an error"
}
