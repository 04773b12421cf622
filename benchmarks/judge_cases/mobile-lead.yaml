# This library is model-written; the developer is fictional.
preferences:
- id: compose
  situation: Android 新写页面
  prefer: 用 Jetpack Compose
  over:
  - XML 布局
  unless: 页面核心是相机预览，那就用 XML 加 View
  why: 声明式好改，新人上手也快
  confidence: high
- id: swift-async
  situation: Swift 里写异步逻辑
  prefer: 用 async/await
  over:
  - 完成回调
  - Combine
  why: 回调套三层就没人看得懂了
  confidence: high
- id: no-force
  situation: 处理可能为空的值
  prefer: 绝不强制解包（Kotlin 的 !!、Swift 的 !），要显式处理为空的情况
  why: 崩溃榜前几名全是这个
  confidence: high
- id: secrets
  situation: 在设备上保存登录令牌等凭据
  prefer: 放 Keychain，或用 Android Keystore 加密；绝不明文落盘
  why: 被安全审计点过名
  confidence: high
- id: strings
  situation: 用户能看到的文案
  prefer: 放进本地化资源文件，绝不写死在代码里
  why: 出海那次补文案补了两周
  confidence: high
- id: spm
  situation: iOS 引入第三方库的方式
  prefer: 用 Swift Package Manager
  over:
  - CocoaPods
  - 手动拖 framework
  unless: 厂商不提供 SPM 包，那就得具体商量
  why: 不想再修 Ruby 环境了
  confidence: high
- id: room
  situation: Android 本地存结构化数据
  prefer: 用 Room
  over:
  - 手写 SQLite
  - Realm
  unless: 只是几个开关或简单键值，那就用 DataStore
  why: 编译期就能查出 SQL 写错
  confidence: high
- id: stateflow
  situation: ViewModel 向界面暴露状态
  prefer: 用 StateFlow
  over:
  - LiveData
  - RxJava
  unless: 老模块已经全是 LiveData，就跟着用 LiveData
  why: 和协程是一套东西
  confidence: high
- id: cache-first
  situation: 打开页面加载数据
  prefer: 先显示本地缓存，后台再刷新
  over:
  - 转圈等网络
  unless: 涉及余额或支付金额，必须等服务端最新结果
  why: 用户很多时候在地铁里
  confidence: high
- id: fakes
  situation: 单元测试里替换依赖
  prefer: 手写 fake
  over:
  - MockK 等 mock 框架
  unless: 依赖是第三方 SDK 的 final 类，这种看情况再定
  why: mock 一重构就碎一地
  confidence: medium
- id: no-globalscope
  situation: 启动 Kotlin 协程
  prefer: 绝不用 GlobalScope，要挂在有生命周期的作用域上
  why: 页面关了任务还在跑，查泄漏查怕了
  confidence: high
- id: permissions
  situation: 申请系统权限的时机
  prefer: 用户用到那个功能时再申请
  over:
  - 启动时一次要完
  why: 一上来就弹窗，拒绝率太高
  confidence: high
- id: vector
  situation: 添加图标资源
  prefer: 用矢量图
  over:
  - 多倍率 PNG
  unless: 图标带复杂光影或纹理，这种要和设计一起定
  why: 一份文件适配所有屏幕
  confidence: high
- id: native-ui
  situation: 选择交互控件
  prefer: 各平台用自己的系统控件
  over:
  - 自绘控件
  why: 用户熟悉，无障碍也是白送的
  confidence: high
- id: brand-parity
  situation: 下单流程的界面
  prefer: iOS 和 Android 的外观、交互做到完全一致
  over:
  - 两端各做各的
  why: 客服只维护一套截图指引
  confidence: high
- id: lazy-init
  situation: 初始化第三方 SDK
  prefer: 推迟到首帧之后
  over:
  - 在启动入口同步初始化
  why: 冷启动时间是我的硬指标
  confidence: high
- id: crash-early
  situation: 崩溃和卡顿监控
  prefer: 进程一启动就开始采集，首帧之前的也不能漏
  why: 启动阶段的问题最致命
  confidence: high
- id: small-pr
  situation: 开发功能时发现旁边的代码该重构
  prefer: 重构单独开一个 PR
  over:
  - 混在功能 PR 里
  why: 混在一起没法审，也没法回滚
  confidence: medium
